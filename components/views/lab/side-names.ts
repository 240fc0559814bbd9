import type { Side } from "@/lib/protocol/lab";

export const sideNames: Record<Side, string> = { naive: "Naive", ours: "Ours" };
export const sides = Object.keys(sideNames) as Side[];
