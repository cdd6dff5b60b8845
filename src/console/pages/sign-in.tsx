import { useEffect } from "preact/hooks";
import { useWindowValue } from "../hooks.js";
import { Form } from "../parts/form.js";
import { Notice } from "../parts/page.js";
import { rememberAddress, signIn } from "../session.js";
import { whySignedOut } from "../token.js";

export function SignInPage() {
  const why = useWindowValue("storage", whySignedOut);
  const address = useWindowValue("hashchange", () => location.hash);
  useEffect(rememberAddress, [address]);
  return (
    <main class="sign-in">
      <Form class="card padded" submit={({ token = "" }) => signIn(token.replace(/.*#token=/, "").trim())}>
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to Cadre</h1>
        {why && <Notice tone="warning">{why}</Notice>}
        <p class="muted">
          Paste the token that you were given, or open the link that the server printed when it started.
        </p>
        <label class="field">
          Token
          <input name="token" type="password" autocomplete="current-password" required />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
      </Form>
    </main>
  );
}
