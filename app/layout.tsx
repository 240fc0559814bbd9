import type { Metadata } from "next";
import type { ReactNode } from "react";
import { AddressProvider } from "@/components/data/address/address";
import { appPath } from "@/components/data/address/paths";
import "./globals.css";

export const dynamic = "force-dynamic";

export const metadata: Metadata = { icons: appPath("/icon.svg") };

export default function RootLayout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>
        <AddressProvider>{children}</AddressProvider>
      </body>
    </html>
  );
}
