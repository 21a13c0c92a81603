// What the tools give, and so what the page shows.

export interface Order {
  id: number;
  item: string;
  /** In euros. */
  total: number;
  /** In euros. */
  refunded: number;
  status: string;
}

export interface Progress {
  step: string;
  done: number;
  of: number;
}
