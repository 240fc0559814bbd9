const REFERENCE = /\$\$\{|\$\{[^}]*\}?/g;
const NAME_AND_DEFAULT = /^\$\{([A-Za-z_]\w*)(?::-([^{]*))?\}$/;

/**
 * Replaces `${VAR}` and `${VAR:-default}`; `$${` stands for `${`. What a variable holds is neither
 * expanded again nor read as YAML.
 */
export function expandVariables(
  text: string,
  env: NodeJS.ProcessEnv,
  complain: (rule: string, example: string) => void,
): string {
  return text.replace(REFERENCE, (reference) => {
    if (reference === "$${") return "${";
    const [, name, fallback] = NAME_AND_DEFAULT.exec(reference) ?? [];
    if (name === undefined) {
      complain(
        "has a malformed variable. For a literal ${, write $${",
        "${VAR} or ${VAR:-default}",
      );
      return reference;
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (value) return value;
    if (fallback !== undefined) return fallback;
    const state = value === undefined ? "not set" : "empty";
    complain(`needs the environment variable ${name}, which is ${state}`, `\${${name}:-default}`);
    return reference;
  });
}
