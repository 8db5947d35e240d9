import { setImmediate } from "node:timers/promises";
import { CapacityTally } from "@gridsig/client";
import { capacityResponseSchema } from "@gridsig/contract";
import { matchingSites } from "@gridsig/fleet";
import { type HttpServer, jsonContentType, jsonWithList, sendPieces } from "@gridsig/runtime/http";
import { z } from "zod";
import type { HubContext } from "./context.ts";

/** Admission gets a turn after about this many providers and models. */
const itemsPerTurn = 2048;

export function registerCapacityRoute(app: HttpServer, { fleet, broker }: HubContext): void {
  app.get(
    "/v1/capacity",
    {
      schema: {
        summary: "Each model's capacity, requests in flight and headroom across the fleet",
        querystring: z.strictObject({}),
        response: { 200: capacityResponseSchema },
      },
    },
    async (_request, reply) => {
      const tally = new CapacityTally(fleet.policy.models);
      let items = 0;
      for (const site of matchingSites(fleet, {})) {
        tally.add(site);
        for (const { models } of site.providers) items += 1 + models.length;
        if (items < itemsPerTurn) continue;
        items = 0;
        await setImmediate();
      }
      const body = jsonWithList({ brokerConnected: broker.connected }, "models", tally.models());
      return sendPieces(reply, jsonContentType, body);
    },
  );
}
