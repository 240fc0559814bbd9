import { headers } from "next/headers";
import { SignIn } from "@/components/views/access/sign-in";
import { signInRefusal, REFUSAL_HEADER } from "@/lib/protocol/access";

interface Props {
  searchParams: Promise<Record<string, string | string[] | undefined>>;
}

/** The router shows this in place of any page that it refuses, at that page's address. */
export default async function SignInPage({ searchParams }: Props) {
  const [sent, { theme, token, unsaved }] = await Promise.all([headers(), searchParams]);
  return (
    <div data-theme={theme}>
      <SignIn
        {...signInRefusal.parse(JSON.parse(sent.get(REFUSAL_HEADER) ?? "{}"))}
        hasEmbedToken={Boolean(token)}
        isSignOutUnsaved={unsaved !== undefined}
        seemsFramed={sent.get("sec-fetch-dest") === "iframe"}
      />
    </div>
  );
}
