import { z } from "zod";

/** What a Karmada control plane says of one of its members. */
export const karmadaView = z.strictObject({ hub: z.string() });
export type KarmadaView = z.infer<typeof karmadaView>;
