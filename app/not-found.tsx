import { DeadEnd } from "@/components/views/shell/dead-end";

export default function NotFound() {
  return <DeadEnd title="There is no such page">Check the address, or start again.</DeadEnd>;
}
