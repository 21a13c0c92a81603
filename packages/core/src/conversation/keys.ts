// The keys of the members of responses and models that are for core, and not for its users.

export const TURN = Symbol("turn");
export const KIND = Symbol("kind");
export const REPLACED_BY = Symbol("replaced by");
export const INHERIT_RETRIES = Symbol("inherit retries");
export const WITH_SETTINGS = Symbol("with settings");
