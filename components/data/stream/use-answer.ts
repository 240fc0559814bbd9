import { hashKey } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Answered, Params, Question } from "@/lib/protocol/page/questions";
import { useShown, type Shown } from "../replay/use-replay";
import { useAsks } from "./stream-provider";
import { useCachedAnswers, useLiveStatus } from "./use-live";

type About<Name extends Question> = (params: Params[Name]) => unknown;

/**
 * The server's answer as of the cursor, kept current. While a new question is on its way, the answer
 * to the one before stands in, but not for one that cannot be asked. `about` picks what must be the
 * same for an answer to be to this question.
 */
export function useAnswered<Name extends Question>(
  name: Name,
  params: Params[Name],
  about?: About<Name>,
): Answered<Name> | undefined {
  return useAnsweredAt(useShown(), name, params, about);
}

export function useAnswer<Name extends Question>(name: Name, params: Params[Name]) {
  return useAnswered(name, params)?.answer;
}

/** A moment that cannot be fetched takes the whole view away, so only the present is in doubt. */
export function useCanAsk(): boolean {
  const isLinked = useLiveStatus() === "live";
  return useShown().status !== "live" || isLinked;
}

function useAnsweredAt<Name extends Question>(
  { status, frame }: Shown,
  name: Name,
  params: Params[Name],
  about: About<Name> = (all) => all,
): Answered<Name> | undefined {
  const asks = useAsks();
  const json = JSON.stringify(params);
  useEffect(() => asks.add(name, JSON.parse(json) as object), [asks, name, json]);

  const live = useCachedAnswers((answers) => answers[name], status === "live");
  const answered = status === "live" ? live : frame?.answers[name];
  const isOwn = answered && hashKey([about(answered.params)]) === hashKey([about(params)]);
  const [wasAnswered, setWasAnswered] = useState(false);
  if (isOwn && !wasAnswered) setWasAnswered(true);
  const canAsk = useLiveStatus() === "live" || status !== "live";
  return isOwn === true || (wasAnswered && canAsk) ? answered : undefined;
}
