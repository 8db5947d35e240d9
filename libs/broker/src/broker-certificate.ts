import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import type { Certified } from "./certificates.ts";
import { writePrivateFile } from "./state/private-file.ts";

const renewWithinMs = 30 * 86_400_000;

export interface CertificateNeeds {
  readonly authority: Certified;
  readonly hosts: readonly string[];
  /** Milliseconds since the epoch. */
  readonly now: number;
}

/** Leaves a fit certificate in `file` and returns it. Its key is in the same file, so that both change at once. */
export async function ensureCertificate(file: string, needs: CertificateNeeds): Promise<string> {
  const stored = await readFile(file, "utf8").catch(() => "");
  if (isFit(stored, needs)) return stored;
  const { issueServerCertificate } = await import("./certificates.ts");
  const { certificate, key } = await issueServerCertificate(needs.authority, needs.hosts, needs.now);
  await writePrivateFile(file, certificate + key);
  return certificate + key;
}

export function expiryOf(pem: string): number {
  return Date.parse(new X509Certificate(pem).validTo);
}

function isFit(pem: string, { authority, hosts, now }: CertificateNeeds): boolean {
  try {
    const certificate = new X509Certificate(pem);
    return (
      Date.parse(certificate.validFrom) <= now &&
      now < Date.parse(certificate.validTo) - renewWithinMs &&
      hosts.every((host) => (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host))) &&
      certificate.checkPrivateKey(createPrivateKey(pem)) &&
      certificate.verify(new X509Certificate(authority.certificate).publicKey)
    );
  } catch {
    return false;
  }
}
