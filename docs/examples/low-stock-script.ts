import { writeFile } from "node:fs/promises";

interface Cadre {
  tool<Output>(name: string, args?: object): Promise<Output>;
  prompt(text: string, schema?: object): Promise<unknown>;
}

export default async function run(inputs: { below: number }, cadre: Cadre) {
  const { rows } = await cadre.tool<{ rows: { name: string; stock: number }[] }>("data.query", {
    sql: "select name, stock from products",
  });
  const low = rows.filter((row) => row.stock < inputs.below).map((row) => row.name);
  await writeFile("low-stock.txt", low.join("\n"));
  return { low, note: await cadre.prompt(`Ask purchasing, in one line, to reorder: ${low.join(", ")}`) };
}
