// The reference server listens on every interface. This holds it to a free loopback port, and prints that.
const { Server } = require("node:net");

const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(this.address().port));
};
