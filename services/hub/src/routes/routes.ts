import { hasYetToListModels, rank } from "@gridsig/client";
import { noRouteProblemSchema, quote, routesResponseSchema, type SiteView } from "@gridsig/contract";
import { type Fleet, filteredView, siteView } from "@gridsig/fleet";
import {
  type HttpServer,
  jsonContentType,
  jsonWithList,
  sendPieces,
  sendProblem,
} from "@gridsig/runtime/http";
import { z } from "zod";
import type { HubContext } from "./context.ts";

const routesQuerySchema = z.strictObject({
  model: z.string().min(1).describe("An alias, or a model's name as any provider spells it."),
  from: z.string().optional().describe("The caller's site, which is preferred while it has room."),
});

export function registerRoutesRoute(app: HttpServer, { fleet }: HubContext): void {
  app.get(
    "/v1/routes",
    {
      schema: {
        summary: "Where to send a request for a model",
        querystring: routesQuerySchema,
        response: { 200: routesResponseSchema, 503: noRouteProblemSchema },
      },
    },
    ({ query: { model, from } }, reply) => {
      const declared = fleet.policy.models;
      const { candidates, excluded, known } = rank(sitesOf(fleet, model), { model, from, declared });
      if (candidates.length > 0) {
        sendPieces(reply, jsonContentType, jsonWithList({ model, excluded }, "candidates", candidates));
      } else if (known || awaitsModels(fleet)) {
        const detail = `No provider can take a request for ${quote(model)} now.`;
        sendProblem(reply.header("retry-after", "1"), 503, detail, { excluded });
      } else {
        sendProblem(reply, 404, `No provider lists a model ${quote(model)}, and no alias has that name.`);
      }
    },
  );
}

function sitesOf(fleet: Fleet, model: string): SiteView[] {
  const moment = fleet.moment();
  const filter = { model: [moment.policy.aliasOf(model) ?? model] };
  return fleet.sites().flatMap((site) => filteredView(site, filter, moment) ?? []);
}

function awaitsModels(fleet: Fleet): boolean {
  const moment = fleet.moment();
  return fleet
    .sites()
    .some((site) =>
      siteView(site, moment, ({ admitted }) => admitted.models.length === 0).providers.some(
        hasYetToListModels,
      ),
    );
}
