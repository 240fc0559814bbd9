import type { Side } from "@/lib/lab/lab";

export const sideNames: Record<Side, string> = { naive: "Naive", ours: "Ours" };
export const sides = Object.keys(sideNames) as Side[];
