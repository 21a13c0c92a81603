export interface Check {
  name: string;
  passed: boolean;
  measured: string;
}

export const MIB = 2 ** 20;
