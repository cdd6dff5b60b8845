keyword: { type: string }
to: { type: string, default: "", description: "an email address, only if the user gave one" }
period: { type: string, enum: [day, week, month], default: week }
language: { type: string, enum: [en, zh], default: en }
