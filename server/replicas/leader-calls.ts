import type { Calls } from "../store/postgres/calls";
import { messageOf, Refusal, type RefusalReason } from "../util/errors";

interface Request {
  name: string;
  input: unknown;
}

type Reply = { answer: unknown } | { error: string; reason?: RefusalReason };

/** Work that only the leader can do, by name, with its answers and refusals carried back. */
export class LeaderCalls {
  private readonly works = new Map<string, (input: never) => unknown>();

  constructor(private readonly calls: Calls) {}

  offer(name: string, work: (input: never) => unknown): void {
    this.works.set(name, work);
  }

  async make(request: Request): Promise<unknown> {
    const reply = (await this.calls.make(request).catch((cause: unknown) => {
      throw new Refusal("unavailable", messageOf(cause), { cause });
    })) as Reply;
    if (!("error" in reply)) return reply.answer;
    throw reply.reason ? new Refusal(reply.reason, reply.error) : new Error(reply.error);
  }

  /** Begins the calls that wait. An answer that cannot be written is missed by its caller. */
  async take(epoch: number, upTo: number): Promise<void> {
    for (const { id, request } of await this.calls.take(epoch, upTo)) {
      this.replyTo(request as Request)
        .then((reply) => this.calls.answer(id, reply))
        .catch(() => undefined);
    }
  }

  private async replyTo({ name, input }: Request): Promise<Reply> {
    try {
      const work = this.works.get(name);
      if (!work) throw new Refusal("unavailable", `the leader's release cannot do "${name}"`);
      return { answer: await work(input as never) };
    } catch (error) {
      const reason = error instanceof Refusal ? error.reason : undefined;
      return { error: messageOf(error), reason };
    }
  }
}
