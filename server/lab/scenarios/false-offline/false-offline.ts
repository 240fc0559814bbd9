import { scenario } from "../scenario";

export const falseOffline = scenario({
  id: "false-offline",
  title: "false-offline",
  summary: "",
  sides: { naive: "", ours: "" },
  prepare: () => Promise.reject(new Error("this scenario is not built")),
  steps: [],
  compare: () => [],
});
