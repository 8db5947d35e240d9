import { noRouteProblemSchema, quote, routesResponseSchema } from "@gridsig/contract";
import { repeatable } from "@gridsig/fleet";
import {
  type Answer,
  type HttpServer,
  jsonContentType,
  jsonWithLists,
  ok,
  problem,
  scopeOf,
  stepwise,
} from "@gridsig/http";
import {
  isRequirement,
  offersOf,
  parseRequirement,
  Ranker,
  requirementRule,
  unknownFrom,
} from "@gridsig/routing";
import { z } from "zod";
import type { HubContext } from "./context.ts";
import { type Sight, sightOf } from "./sight.ts";

const routesQuerySchema = z.strictObject({
  model: z.string().min(1).describe("An alias, or a model's name as any provider spells it."),
  from: z.string().optional().describe("The caller's site, which gets all the traffic while it has room."),
  affinity: z.string().optional().describe("Requests with the same key prefer the same providers."),
  promptTokens: z.coerce.number().min(0).optional().describe("The length of the prompt."),
  require: repeatable(
    "`LABEL=VALUE`: a roster label that must hold wherever the provider is reported and hosted.",
    z.string().refine(isRequirement, `it must be ${requirementRule}`),
  ),
});

export function registerRoutesRoute(app: HttpServer, context: HubContext): void {
  app.get(
    "/v1/routes",
    {
      config: { scoped: true },
      schema: {
        summary: "Where to send a request for a model",
        querystring: routesQuerySchema,
        response: { 200: routesResponseSchema, 503: noRouteProblemSchema },
      },
    },
    (request, reply) => {
      const { query } = request;
      const sight = sightOf(context, scopeOf(request));
      app.readers.answer(reply, sight.table.sizeOf(query.model), () => routes(query, sight));
    },
  );
}

type RoutesQuery = z.infer<typeof routesQuerySchema>;

/** Apart from `routes`, so that a reader that stalls pins only the result, and not every provider's view. */
function* rank(
  query: RoutesQuery,
  { fleet, table }: Sight,
): Generator<string, ReturnType<Ranker["ranking"]>> {
  const { model, from } = query;
  const fleetName = table.fleetNameOf(model);
  const request = { ...query, require: query.require?.map(parseRequirement) };
  const ranker = new Ranker(model, request, { caller: { from }, labelsOf: fleet.policy.labelsOf });
  yield* stepwise(table.sitesOf(model), (site) => ranker.add(offersOf(site, fleetName)));
  return ranker.ranking();
}

function* routes(query: RoutesQuery, sight: Sight): Answer {
  const { model, from } = query;
  const { fleet, table } = sight;
  const { candidates, excluded, known } = yield* rank(query, sight);
  const warnings: Record<string, string[]> =
    from === undefined || fleet.site(from) ? {} : { warnings: [unknownFrom(from)] };
  if (candidates.length > 0) {
    yield* ok(jsonContentType, jsonWithLists({ model, ...warnings }, { excluded, candidates }));
  } else if (known || Object.hasOwn(fleet.policy.models, table.fleetNameOf(model)) || table.awaitsModels()) {
    yield* problem(503, `No provider can take a request for ${quote(model)} now.`, { excluded, ...warnings });
  } else {
    yield* problem(404, `No provider lists a model ${quote(model)}, and no alias has that name.`);
  }
}
