import type { Metadata } from "next";
import type { ReactNode } from "react";
import { appPath } from "@/components/navigation/app-path";
import "./globals.css";

export const dynamic = "force-dynamic";

export const metadata: Metadata = { icons: appPath("/icon.svg") };

export default function RootLayout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
