import type { JsonFile } from "../store/json-file";
import type { Logger } from "../util/log";
import { messageOf } from "../util/errors";
import type { Entry, Ledger } from "./ledger";

const RETRY_MS = 10_000;

/** Writes the ledger down behind the deliveries, which never wait for it: the disk may be full. */
export class LedgerFile {
  /** Why the last write failed. */
  error: string | undefined;
  private savedVersion = 0;
  private notBefore = 0;
  private writing: Promise<void> | undefined;

  constructor(
    private readonly file: JsonFile<Entry>,
    private readonly ledger: Ledger,
    private readonly log: Logger,
  ) {}

  saveSoon(now: number): void {
    if (this.writing || now < this.notBefore) return;
    this.writing = this.write().finally(() => {
      this.writing = undefined;
      if (this.error !== undefined) this.notBefore = now + RETRY_MS;
    });
  }

  async save(): Promise<void> {
    await this.writing;
    await this.write();
  }

  private async write(): Promise<void> {
    const { version } = this.ledger;
    if (version === this.savedVersion) return;
    try {
      await this.file.change(() => this.ledger.entries());
      this.savedVersion = version;
      this.error = undefined;
    } catch (error) {
      // Its words name a temporary file, so they would differ at each try.
      if (this.error !== undefined) return;
      this.error = messageOf(error);
      this.log.error({ error: this.error }, "a restart would send the firing alerts again");
    }
  }
}
