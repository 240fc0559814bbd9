/**
 * npm runs `prepare` to pack us, as it does to install us from git, and that needs a build. It also
 * runs it after installing our own packages, when a build would be one too many: `npm start` and
 * `npm run build` install by themselves, and then build.
 * @param {Record<string, string | undefined>} env
 * @param {string} root
 */
export function isPackaging(env, root) {
  const isOurProject = env.npm_config_local_prefix === root && env.npm_config_global !== "true";
  return !(isOurProject && ["ci", "install"].includes(env.npm_command ?? ""));
}
