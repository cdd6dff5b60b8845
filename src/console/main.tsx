import { render } from "preact";
import { App } from "./app.js";
import { forgetKept } from "./kept.js";
import { takeLoginFromAddress } from "./pages/logins.js";
import { Messages } from "./parts/messages.js";
import { takeTokenFromAddress } from "./session.js";

forgetKept();
takeLoginFromAddress();
addEventListener("hashchange", takeTokenFromAddress);
// Nothing is shown until a link has been tried, so that neither the form nor an old session flashes up.
await takeTokenFromAddress();
render(
  <>
    <App />
    <Messages />
  </>,
  document.body.appendChild(document.createElement("div")),
);
