import type { NextConfig } from "next";

const config: NextConfig = {
  poweredByHeader: false,
  agentRules: false,
  images: { unoptimized: true },
  // `npm run typecheck` covers the whole project.
  typescript: { ignoreBuildErrors: true },
};

export default config;
