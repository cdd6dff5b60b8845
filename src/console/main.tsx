import { render } from "preact";
import { App } from "./app.js";
import { takeTokenFromAddress } from "./token.js";

takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);
render(<App />, document.body.appendChild(document.createElement("div")));
