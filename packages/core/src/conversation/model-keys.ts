// The keys of what core may do with a `Model`, and its users may not.

export const REPLACED_BY = Symbol("replaced by");
export const INHERIT_RETRIES = Symbol("inherit retries");
export const WITH_SETTINGS = Symbol("with settings");
