import type { NextConfig } from "next";

/** Next fixes its paths as it builds, so it builds with this in place of the base path. */
export const PLACEHOLDER = "/__watchglass_base_path__";

const config: NextConfig = {
  assetPrefix: PLACEHOLDER,
  env: { WATCHGLASS_BUILT_BASE_PATH: PLACEHOLDER },
  // Next's own `basePath` would be compiled into branches, which no replacement can undo.
  rewrites: () => ({ beforeFiles: [{ source: `${PLACEHOLDER}/:path*`, destination: "/:path*" }] }),
  poweredByHeader: false,
  agentRules: false,
  images: { unoptimized: true },
  // `npm run typecheck` covers the whole project.
  typescript: { ignoreBuildErrors: true },
};

export default config;
