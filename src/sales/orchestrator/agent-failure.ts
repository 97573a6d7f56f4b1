/** Why one agent gave no ranking. `type` is the agent's own, or `timeout`, `http`, `invalid_response` or `breaker`. */
export class AgentFailure extends Error {
  constructor(
    readonly type: string,
    message: string,
    readonly status: number | null = null,
  ) {
    super(message);
  }

  /** An agent that refuses a request is up, and says nothing about the next one. */
  get isRefusal(): boolean {
    return this.status !== null && this.status >= 400 && this.status < 500;
  }
}

export function httpFailure(status: number): AgentFailure {
  const hint = status >= 300 && status < 400 ? ' Redirects are not followed: configure its final URL.' : '';
  return new AgentFailure('http', `The agent answered with HTTP ${status}.${hint}`, status);
}

export function invalidResponse(fault: string): AgentFailure {
  return new AgentFailure('invalid_response', `The agent's reply is not usable: ${fault}.`);
}
