import { readFileSync } from "node:fs";
import { join } from "node:path";
import { requireProgram, run, tempDir } from "../../kit/index.ts";

/** One self-signed certificate for loopback, which every side serves and trusts. */
export interface Tls {
  readonly certFile: string;
  readonly keyFile: string;
  readonly cert: string;
  readonly key: string;
}

export async function makeTls(): Promise<Tls> {
  const folder = tempDir();
  const [certFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=bench";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"];
  await run(requireProgram("openssl"), [
    ...request.split(" "),
    ...names,
    "-out",
    certFile,
    "-keyout",
    keyFile,
  ]);
  return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}
