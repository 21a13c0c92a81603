export { approve, type Channel, deny, type PendingApproval, pendingApprovals } from "./approvals";
export { durable } from "./middleware";
