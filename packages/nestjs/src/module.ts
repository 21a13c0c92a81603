import { type DynamicModule, Global, Inject, Module } from "@nestjs/common";
import { APP_INTERCEPTOR, DiscoveryModule } from "@nestjs/core";
import { Application } from "./application";
import { ChatBodies } from "./chat-routes/bodies";
import { ScopeInterceptor } from "./interceptor";
import {
  ConfigurableModuleClass,
  MODULE_OPTIONS_TOKEN,
  TOOLSCOPE_PROVIDERS,
  type ToolscopeOptions,
} from "./options";
import { ToolscopeService } from "./service";

/** Import it once, with `forRoot` or `forRootAsync`. `@tool` and `@call` then work on every provider. */
@Global()
@Module({
  imports: [DiscoveryModule],
  providers: [
    Application,
    ChatBodies,
    ToolscopeService,
    {
      provide: TOOLSCOPE_PROVIDERS,
      inject: [MODULE_OPTIONS_TOKEN],
      useFactory: ({ providers = [] }: ToolscopeOptions) => providers,
    },
    { provide: APP_INTERCEPTOR, useClass: ScopeInterceptor },
  ],
  exports: [ToolscopeService],
})
export class ToolscopeModule extends ConfigurableModuleClass {
  constructor(@Inject(ChatBodies) private readonly chatBodies: ChatBodies) {
    super();
  }

  /** Sets the application's providers and middleware. With none, keys come from the environment. */
  static forRoot(options: ToolscopeOptions = {}): DynamicModule {
    return ConfigurableModuleClass.forRoot.call(this, options);
  }

  /** For Nest to call. It is the one hook that runs when there is a server and there are no routes yet. */
  configure(): void {
    this.chatBodies.beforeRoutes();
  }
}
