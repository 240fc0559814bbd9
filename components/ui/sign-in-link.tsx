import { SIGN_IN_PATH } from "@/lib/protocol/access";
import { appPath } from "@/components/data/address/paths";

/** Opens a tab of its own: a frame may be denied cookies, and this page keeps its data. */
export function SignInLink({ className = "font-medium underline" }: { className?: string }) {
  return (
    <a href={appPath(SIGN_IN_PATH)} target="_blank" rel="noreferrer" className={className}>
      Sign in
      <span className="sr-only"> (opens a new tab)</span>
    </a>
  );
}
