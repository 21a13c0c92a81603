// Models on your own machine. Start the servers first.
import { llm } from "toolscope";

// ollama/ needs no registration. OLLAMA_BASE_URL moves it from http://localhost:11434/v1.
const ollama = await llm.model("ollama/qwen3:8b").call("Name a prime number.");
console.log("Ollama:", ollama.text());

// vLLM, llama.cpp, LM Studio and mlx_lm.server all speak Chat Completions.
llm.registerProvider("openai:completions", {
  scope: "vllm/",
  baseUrl: process.env.VLLM_URL ?? "http://localhost:8000/v1",
});
const vllm = await llm.model("vllm/Qwen/Qwen3-8B").call("Name a prime number.");
console.log("vLLM:", vllm.text());

llm.registerProvider("openai:completions", {
  scope: "mlx/",
  baseUrl: process.env.MLX_URL ?? "http://localhost:8080/v1",
});
const mlx = await llm.model("mlx/mlx-community/Qwen3-8B-4bit").call("Name a prime number.");
console.log("MLX:", mlx.text());
