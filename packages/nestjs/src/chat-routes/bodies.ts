import { Inject, Injectable, type OnModuleInit } from "@nestjs/common";
import { DiscoveryService, HttpAdapterHost, MetadataScanner } from "@nestjs/core";
import { isChatHandler } from "./decorator";
import { type Express, skipExpressParser } from "./express";
import { type Fastify, skipFastifyParser } from "./fastify";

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
    const fastify = this.#serverIf<Fastify>("fastify");
    if (fastify) skipFastifyParser(fastify, this.#chatMethods());
  }

  /** By now Nest has added its parser and its routes. */
  onModuleInit(): void {
    const express = this.#serverIf<Express>("express");
    if (express) skipExpressParser(express);
  }

  /** The server of an application that has no chat is left alone. */
  #serverIf<Server>(type: string): Server | undefined {
    // An application context has no adapter.
    const { httpAdapter } = this.host as Partial<HttpAdapterHost>;
    const isConcerned = httpAdapter?.getType() === type && this.#chatMethods().length > 0;
    return isConcerned ? httpAdapter.getInstance<Server>() : undefined;
  }

  #chatMethods(): object[] {
    return this.discovery.getControllers().flatMap(({ metatype }) => {
      const prototype = metatype?.prototype as Record<string, object>;
      const methods = this.scanner.getAllMethodNames(prototype).map((name) => prototype[name]!);
      return methods.filter(isChatHandler);
    });
  }
}
