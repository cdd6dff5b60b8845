about: { type: string, default: "", description: "one competitor, category or product; by default all" }
language: { type: string, enum: [en, zh], default: en }
