import type { EtcdWriter } from "../etcd-writer";
import { prefix } from "./shop";

/** Writes to etcd as APISIX's Admin API does. Keys are under the prefix, as in `routes/home`. */
export class GatewayStore {
  readonly #written = new Map<string, object>();

  constructor(private readonly etcd: EtcdWriter) {}

  async createFolder(kind: string): Promise<void> {
    await this.etcd.put(`${prefix}/${kind}/`, "init_dir");
  }

  async keys(start: string): Promise<string[]> {
    const keys = await this.etcd.client.getAll().prefix(`${prefix}/${start}`).keys();
    return keys.map((key) => key.slice(prefix.length + 1));
  }

  /** Creates an object, or changes the given fields of one. */
  async patch(key: string, fields: object): Promise<void> {
    const now = Math.floor(Date.now() / 1000);
    const before = this.#written.get(key) ?? { id: key.split("/")[1], create_time: now };
    const after = { ...before, ...fields, update_time: now };
    this.#written.set(key, after);
    await this.etcd.put(`${prefix}/${key}`, JSON.stringify(after));
  }

  async delete(key: string): Promise<void> {
    this.#written.delete(key);
    await this.etcd.delete(`${prefix}/${key}`);
  }
}
