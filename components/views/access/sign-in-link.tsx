export { SignInLink } from "@/components/ui/sign-in-link";
