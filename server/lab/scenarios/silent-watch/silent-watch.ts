import { scenario } from "../scenario";

export const silentWatch = scenario({
  id: "silent-watch",
  title: "silent-watch",
  summary: "",
  sides: { naive: "", ours: "" },
  prepare: () => Promise.reject(new Error("this scenario is not built")),
  steps: [],
  compare: () => [],
});
