import { type DynamicModule, Global, Module } from "@nestjs/common";
import { APP_INTERCEPTOR, DiscoveryModule } from "@nestjs/core";
import { Application } from "./application";
import { ScopeInterceptor } from "./interceptor";
import { ConfigurableModuleClass, type ToolscopeOptions } from "./options";
import { ToolscopeService } from "./service";

/** Import it once, with `forRoot` or `forRootAsync`. `@tool` and `@call` then work on every provider. */
@Global()
@Module({
  imports: [DiscoveryModule],
  providers: [
    Application,
    ToolscopeService,
    { provide: APP_INTERCEPTOR, useClass: ScopeInterceptor },
  ],
  exports: [ToolscopeService],
})
export class ToolscopeModule extends ConfigurableModuleClass {
  /** Sets the application's providers and middleware. With none, keys come from the environment. */
  static forRoot(options: ToolscopeOptions = {}): DynamicModule {
    return ConfigurableModuleClass.forRoot.call(this, options);
  }
}
