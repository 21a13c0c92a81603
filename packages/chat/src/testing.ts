export { type StoreCheck, storeContract } from "./stores/contract";
