import { scenario } from "../scenario";

export const forgottenNode = scenario({
  id: "forgotten-node",
  title: "forgotten-node",
  summary: "",
  sides: { naive: "", ours: "" },
  prepare: () => Promise.reject(new Error("this scenario is not built")),
  steps: [],
  compare: () => [],
});
