import { Hono } from "hono";
import { readJson } from "@/server/api/body";
import type { Lab } from "./lab";
import { background, fault, toRun, toSave } from "./lab-requests";

export function labRoutes(lab: Lab): Hono {
  const app = new Hono();
  app.get("/", (c) => c.json(lab.state()));
  app.get("/scenarios", (c) => c.json({ scenarios: lab.state().scenarios }));
  app.get("/scenarios/:id", (c) => c.json(lab.scenario(c.req.param("id"))));

  app.post("/scenarios/:id/run", async (c) => {
    await lab.run(c.req.param("id"), (await readJson(c, toRun)).pace);
    return c.json(lab.scenario(c.req.param("id")), 202);
  });
  for (const control of ["pause", "resume", "stop"] as const) {
    app.post(`/scenarios/:id/${control}`, (c) => {
      lab.controls(c.req.param("id"))[control]();
      return c.json(lab.scenario(c.req.param("id")));
    });
  }
  app.post("/scenarios/:id/save", async (c) => {
    const { title } = await readJson(c, toSave);
    return c.json(await lab.save(c.req.param("id"), title), 201);
  });

  app.post("/faults", async (c) => {
    const { target, action } = await readJson(c, fault);
    await lab.fault(target, action);
    return c.json(lab.state());
  });
  app.delete("/faults", async (c) => {
    await lab.heal();
    return c.json(lab.state());
  });
  app.put("/background", async (c) => {
    await lab.setBackground((await readJson(c, background)).on);
    return c.json(lab.state());
  });
  const mounted = new Hono();
  mounted.route("/lab", app);
  return mounted;
}
