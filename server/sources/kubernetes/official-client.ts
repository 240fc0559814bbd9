// The package's index costs 100 MB and a second to load, so each API is imported by itself.
import { ApisApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/ApisApi.js";
import { AuthorizationV1ApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/AuthorizationV1Api.js";
import { CoreV1ApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/CoreV1Api.js";
import { CustomObjectsApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/CustomObjectsApi.js";
import { VersionApiRequestFactory } from "@kubernetes/client-node/dist/gen/apis/VersionApi.js";
import type { Configuration } from "@kubernetes/client-node/dist/gen/configuration.js";
import type { RequestContext } from "@kubernetes/client-node/dist/gen/http/http.js";
import { ServerConfiguration } from "@kubernetes/client-node/dist/gen/servers.js";

/** The clients only make requests. Where they go, and with what credentials, is the sender's. */
const ORIGIN = "https://cluster.invalid";
export const configuration = {
  baseServer: new ServerConfiguration(ORIGIN, {}),
  authMethods: {},
} as Partial<Configuration> as Configuration;

export const clients = {
  apis: new ApisApiRequestFactory(configuration),
  authorization: new AuthorizationV1ApiRequestFactory(configuration),
  core: new CoreV1ApiRequestFactory(configuration),
  custom: new CustomObjectsApiRequestFactory(configuration),
  version: new VersionApiRequestFactory(configuration),
};

/** Its models are declared as classes, and it takes plain objects for them. */
export type Plain<Model> = Model extends Date | Configuration
  ? Model
  : { [Key in keyof Model]: Plain<Model[Key]> };
type TakingPlain<Client> = {
  [Name in keyof Client]: Client[Name] extends (...args: infer Args) => infer Result
    ? (
        ...args: { [At in keyof Args]: unknown extends Args[At] ? unknown : Plain<Args[At]> }
      ) => Result
    : never;
};

/** One call of a generated client. */
export type Call<Clients = typeof clients> = (clients: {
  [Name in keyof Clients]: TakingPlain<Clients[Name]>;
}) => Promise<RequestContext>;

export function partsOf(request: RequestContext): { method: string; path: string; body?: string } {
  const body: unknown = request.getBody();
  return {
    method: request.getHttpMethod(),
    path: request.getUrl().slice(ORIGIN.length),
    body: typeof body === "string" ? body : undefined,
  };
}
