import { createUser, fromSeed } from "@nats-io/nkeys";

export interface UserKey {
  readonly publicKey: string;
  /** The secret half. */
  readonly seed: string;
}

export function createKey(): UserKey {
  const pair = createUser();
  return { publicKey: pair.getPublicKey(), seed: Buffer.from(pair.getSeed()).toString() };
}

export function keyOfSeed(seed: string): UserKey {
  return { publicKey: fromSeed(Buffer.from(seed)).getPublicKey(), seed };
}
