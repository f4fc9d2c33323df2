export class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** A path in which each value is one escaped part: path`sensors/${name}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Calls the routes under one address. It is relative, so the pages also work under a proxy's prefix. */
export class Api {
  constructor(
    private readonly base: string,
    private readonly token = "",
  ) {}

  campaign(name: string): Api {
    return new Api(path`v1/campaigns/${name}`, this.token);
  }

  url(route: string): string {
    return [this.base, route].filter(Boolean).join("/");
  }

  /** Throws the server's own words on a refusal, except for 422, whose body is a receipt. */
  async send(method: string, route: string, body?: object): Promise<Response> {
    const response = await fetch(this.url(route), {
      method,
      headers: this.token ? { Authorization: `Bearer ${utf8(this.token)}` } : {},
      body: body instanceof Blob ? body : JSON.stringify(body),
    }).catch(() => {
      throw new ApiError("The server cannot be reached.", 0);
    });
    if (response.ok || response.status === 422) return response;
    const refusal: { detail?: string } = await response.json().catch(() => ({}));
    throw new ApiError(refusal.detail ?? `The server answered ${response.status}.`, response.status);
  }

  async json<Answer>(method: string, route: string, body?: object): Promise<Answer> {
    return (await this.send(method, route, body)).json();
  }

  get<Answer>(route: string): Promise<Answer> {
    return this.json("GET", route);
  }

  async file(route: string): Promise<Blob> {
    return (await this.send("GET", route)).blob();
  }
}

// A header takes bytes, one to a character.
function utf8(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}
