import { Counter, Gauge, type Registry } from "prom-client";
import { version } from "@/package.json";

export function processMetrics(registry: Registry): void {
  const about = (name: string, help: string) => ({
    name: `watchglass_${name}`,
    help,
    registers: [registry],
  });
  function gauge(name: string, help: string, read: () => number) {
    const metric: Gauge = new Gauge({ ...about(name, help), collect: () => metric.set(read()) });
  }

  new Gauge({ ...about("build_info", "1, with the version as a label."), labelNames: ["version"] })
    .labels(version)
    .set(1);
  gauge("process_start_time_seconds", "When it started.", () => performance.timeOrigin / 1000);
  gauge("process_resident_memory_bytes", "Its resident memory.", () => process.memoryUsage.rss());
  gauge("process_heap_bytes", "Its JavaScript heap in use.", () => process.memoryUsage().heapUsed);
  new Counter({
    ...about("process_cpu_seconds_total", "Its CPU time, user and system."),
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
}
