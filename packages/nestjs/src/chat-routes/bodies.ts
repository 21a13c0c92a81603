import { Inject, Injectable, type OnModuleInit } from "@nestjs/common";
import { DiscoveryService, HttpAdapterHost, MetadataScanner } from "@nestjs/core";
import { isChatHandler } from "./decorator";
import { type Express, skipExpressParser } from "./express";
import { type FastifyAdapter, skipFastifyParser } from "./fastify";

/**
 * Keeps the application's body parser, and so its limit, off the routes of chats. A stock client
 * posts the whole history, so a chat that had once outgrown that limit could never go on.
 */
@Injectable()
export class ChatBodies implements OnModuleInit {
  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(DiscoveryService) private readonly discovery: DiscoveryService,
    @Inject(MetadataScanner) private readonly scanner: MetadataScanner,
  ) {}

  beforeRoutes(): void {
    if (this.#hasChatOn("fastify")) skipFastifyParser(this.host.httpAdapter as FastifyAdapter);
  }

  /** By now Nest has added its parser and its routes. */
  onModuleInit(): void {
    if (this.#hasChatOn("express")) skipExpressParser(this.host.httpAdapter.getInstance<Express>());
  }

  /** The server of an application that has no chat is left alone. */
  #hasChatOn(adapterType: string): boolean {
    // An application context has no adapter.
    const { httpAdapter } = this.host as Partial<HttpAdapterHost>;
    if (httpAdapter?.getType() !== adapterType) return false;
    return this.discovery.getControllers().some(({ metatype }) => {
      const prototype = metatype?.prototype as Record<string, unknown>;
      return this.scanner
        .getAllMethodNames(prototype)
        .some((name) => isChatHandler(prototype[name]));
    });
  }
}
