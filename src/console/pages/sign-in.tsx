import { request } from "../api.js";
import { useAction } from "../hooks.js";
import { Form } from "../parts/form.js";
import { Fault } from "../parts/page.js";
import { setToken } from "../token.js";

export function SignInPage() {
  const action = useAction();
  async function submit({ token = "" }: Record<string, string>) {
    await request("runs?limit=1", {}, token.trim());
    setToken(token.trim());
  }
  return (
    <main class="sign-in">
      <Form class="card padded" action={action} submit={submit}>
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to Cadre</h1>
        <p class="muted">
          Open the link that <code>cadre serve</code> printed, or paste its token here.
        </p>
        <label class="field">
          Token
          <input name="token" type="password" autocomplete="current-password" required />
        </label>
        <Fault of={action} />
        <button type="submit" class="primary">
          Sign in
        </button>
      </Form>
    </main>
  );
}
