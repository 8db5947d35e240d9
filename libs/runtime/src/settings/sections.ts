import type { z } from "zod";
import { type HostPort, isLoopback, parseUrl } from "./address.ts";
import { boolean, existingFile, list, scalar, section, text } from "./fields.ts";

const natsUrl = scalar("URL", "a broker's address, such as nats://127.0.0.1:4222", (address, refuse) => {
  const url = parseUrl(address, "nats");
  if (url?.protocol !== "nats:" || !url.hostname || url.pathname.length > 1 || url.search) return undefined;
  if (url.username || url.password) return refuse("it must hold no credentials");
  return `nats://${url.hostname}:${url.port || 4222}`;
});

export const natsSchema = section({
  servers: list(natsUrl, "servers", 32).describe(
    "The servers of one NATS cluster. The default port is 4222.",
  ),
});
export type NatsSettings = z.output<typeof natsSchema>;

export const tlsSchema = section({
  caFile: existingFile.optional().describe("The PEM certificates to trust, in place of the usual ones."),
  certFile: existingFile.optional().describe("A PEM client certificate."),
  keyFile: existingFile.optional().describe("The client certificate's private key."),
  serverName: text
    .optional()
    .describe("The name to expect in the server's certificate, if not the URL's host."),
}).superRefine(({ certFile, keyFile }, context) => {
  if ((certFile === undefined) === (keyFile === undefined)) return;
  const path = [certFile === undefined ? "certFile" : "keyFile"];
  context.addIssue({ code: "custom", path, message: "a client certificate needs both certFile and keyFile" });
});
export type TlsSettings = z.output<typeof tlsSchema>;

export const insecureSchema = boolean
  .optional()
  .describe("Allows `listen` beyond loopback with no authentication.");

export function checkExposure(
  settings: { readonly listen: HostPort; readonly insecure?: boolean | undefined },
  context: z.RefinementCtx,
): void {
  if (settings.insecure || isLoopback(settings.listen)) return;
  context.addIssue({
    code: "custom",
    path: ["listen"],
    message: "beyond loopback anyone could read the signals, so use 127.0.0.1, or allow it with --insecure",
  });
}
