import { parentPort, workerData } from "node:worker_threads";
import { parseObjects, type FileText } from "./parse-objects";

parentPort?.postMessage(parseObjects(workerData as FileText));
