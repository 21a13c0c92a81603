import {
  type CanActivate,
  type ExecutionContext,
  Inject,
  Injectable,
  Scope,
  SetMetadata,
} from "@nestjs/common";
import { Reflector, REQUEST } from "@nestjs/core";

export interface User {
  readonly name: string;
  readonly role: "customer" | "guest";
}

interface SignedInRequest {
  readonly headers: Partial<Record<string, string>>;
  user?: User | undefined;
}

// A stand-in for your own sign-in.
const USERS = new Map<string | undefined, User>([
  ["Bearer ada", { name: "ada", role: "customer" }],
  ["Bearer ben", { name: "ben", role: "customer" }],
  ["Bearer guest", { name: "guest", role: "guest" }],
]);

@Injectable()
export class SignInGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<SignedInRequest>();
    request.user = USERS.get(request.headers.authorization);
    return request.user !== undefined;
  }
}

export const Role = (role: User["role"]): MethodDecorator => SetMetadata("role", role);

/** An ordinary guard, which knows nothing of tools. */
@Injectable()
export class RoleGuard implements CanActivate {
  constructor(@Inject(Reflector) private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const { user } = context.switchToHttp().getRequest<SignedInRequest>();
    return user?.role === this.reflector.get<string>("role", context.getHandler());
  }
}

@Injectable({ scope: Scope.REQUEST })
export class CurrentUser {
  constructor(@Inject(REQUEST) private readonly request: SignedInRequest) {}

  get name(): string {
    return this.request.user!.name;
  }
}
