# An invented company's documents: file, then heading, then text. Written by a model, as are the questions.
returns:
  Change of mind: Customers may send back an unused product in its original packaging within 30 days of delivery. Business accounts have 14 days.
  Hygiene exceptions: Earphones and headsets whose seal has been broken cannot be taken back unless they are defective.
  Restocking fee: Assembled furniture is taken back for a fee of 15% of its price, which is deducted from the refund.
  Refund timing: Money goes back to the original means of payment within five working days of the parcel reaching the warehouse.
  Authorisation numbers: Every return needs an RMA number on the outside of the carton. Parcels without one are held in cage C for ten days.
  Gifts: The recipient of a gift may exchange it for store credit without the buyer being told. The gift slip serves as proof of purchase.
warranty:
  Standard cover: Electronics are covered against manufacturing defects for two years from the invoice date.
  Desks and chairs: Desk motors and chair gas lifts are covered for five years. Fabric wear is excluded.
  Dead pixels: A monitor is replaced if it shows three or more dead pixels, or a single one that is permanently bright.
  Liquid damage: Cover ends when the moisture indicator inside a device has turned red. Such repairs are quoted and charged.
  Loan equipment: When a repair takes more than a week, business customers get a substitute device free of charge.
  Transfers: Cover stays with the product when it is resold, provided that the new owner holds the first invoice.
shipping:
  Cut-off times: Express orders placed before 13:00 leave on the same day. Standard orders have until 16:00.
  Free delivery: Carriage is waived on baskets above 75 euros, except for islands and pallets.
  Lost parcels: If tracking has not moved for seven days, open a trace with the carrier and send a replacement at once.
  Customs: Consignments to Switzerland and Norway travel DAP, so the recipient pays duty and import tax.
  Lithium batteries: Cartons holding power banks must carry the UN3480 label and may not travel by air.
  Two-person delivery: Goods heavier than 30 kg are carried to the room of the customer's choice by a crew of two.
warehouse:
  Receiving: Lorries are unloaded on weekdays from 07:00 to 15:00 at dock 2. Count each carton against the delivery note.
  Damaged goods: Photograph crushed or wet cartons before the driver leaves, and write the damage on the consignment note.
  Stocktaking: Fast movers are counted every month. The whole building is counted once a year, on the first weekend in January.
  Forklifts: Only holders of a current licence may drive the reach truck. The speed limit indoors is 8 km/h.
  Protective clothing: Steel-capped boots and a high-visibility vest are compulsory beyond the yellow line.
  Racking: No pallet above the third beam may weigh more than 500 kg. Report a bent upright to the shift lead at once.
expenses:
  Meals: Staff who travel may claim up to 45 euros a day for food. Alcohol is never reimbursed.
  Hotels: The nightly ceiling is 140 euros, or 190 in London, Paris and Zurich.
  Flights: Book economy class. Journeys of more than eight hours may be booked in premium economy.
  Mileage: Use of a private vehicle is reimbursed at 0.30 euros a kilometre, parking and tolls on top.
  Claims: Submit form EX-12 with the receipts within 60 days. Later claims are refused.
  Entertaining: Dinners with clients need a director's consent in advance when they cost more than 80 euros a head.
leave:
  Annual leave: Full-time employees have 28 days of paid holiday. Up to five may be carried over until the end of March.
  Sickness: Tell your manager before 09:00. A doctor's certificate is needed from the third day of absence.
  Parental leave: Either parent may take 16 weeks on full pay after a birth or adoption.
  Bereavement: Five paid days are granted on the death of a partner, child, parent or sibling.
  Sabbaticals: After six years of service an employee may take three unpaid months with their post kept open.
  Remote work: Office staff may work from home on up to three days a week. Tuesday is a day on site for all.
security:
  Passwords: Passphrases have at least 14 characters and are kept in the company vault. They are changed only after a suspected leak.
  Phishing: Forward a suspicious message to the service desk without opening its links or attachments.
  Lost devices: A missing laptop or phone must be reported within two hours, so that it can be wiped remotely.
  Visitors: Guests sign in at reception, wear a red badge and are escorted at all times.
  Backups: The order database is copied every night to a second site. A restore is rehearsed each quarter.
  Removable media: USB sticks from outside the company may not be plugged into any workstation.
finance:
  Payment terms: Business customers pay within 30 days of the invoice date. New accounts prepay their first two orders.
  Reminders: Overdue accounts get a letter after 7 days and another after 21. At 45 days the debt goes to a collection agency.
  Credit limits: A new account starts with a limit of 2,000 euros, which is reviewed after six months of punctual payment.
  Bank details: A supplier's request to change its IBAN is confirmed by telephone, on the number already on file.
  Month end: The ledger closes on the fourth working day. Accruals are posted to account 4970.
  Purchase approval: Orders above 5,000 euros need two signatures, one of them the operations manager's.
sales:
  Volume discounts: Orders of 20 units earn 5% off, and orders of 100 units earn 12%.
  Education: Schools and universities receive 10% off the list price on proof of their status.
  Price matching: We meet a competitor's lower advertised price for an identical item in stock, marketplaces excepted.
  Quotations: A written offer binds us for 21 days. After that it must be priced again.
  Trials: Companies may borrow up to three chairs for a fortnight before they decide.
  Commission: Account executives earn 3% of gross margin, paid in the month after the customer has paid.
troubleshooting:
  Desk error E07: E07 means that the legs are out of step. Hold the down button for ten seconds until the frame resets.
  Desk error E02: E02 means that the motor has overheated. Leave the desk unplugged for twenty minutes.
  Sinking chair: If the seat slowly loses height under load, the gas cylinder has failed. Order spare part GC-220.
  Dock shows no picture: The AC-601 needs firmware 2.4 or later to drive two external displays.
  Headset pairing: Hold the power key of the AU-501 for seven seconds, until the light alternates between blue and white.
  Keyboard repeats letters: Chatter on the KB-101 is cured by raising the debounce time to 12 ms in the configuration utility.
  Flickering lamp: The desk lamp must not be run from a dimmer socket. Use the 24 V adapter that came with it.
  Dark webcam image: Slide the privacy shutter of the WC-301 fully open, and switch on low-light compensation.
privacy:
  Retention: Order records are kept for ten years for the tax office. Support conversations are erased after two.
  Access requests: Anyone may ask for a copy of the personal data that we hold on them. We answer within one month.
  Breaches: The supervisory authority is notified within 72 hours of our learning that personal data has leaked.
  Newsletters: Marketing mail goes only to people who confirmed their subscription, and each has a link to opt out.
  Cameras: CCTV covers the loading bay and the car park. Recordings are overwritten after 14 days.
environment:
  Old appliances: We collect a customer's old electrical equipment for recycling, free of charge, when we deliver its successor.
  Packaging: Void fill is paper only. Plastic air pillows and polystyrene chips are not bought.
  Timber: All wooden desk tops carry an FSC certificate, which purchasing checks every year.
  Energy: Solar panels on the warehouse roof provide about 40% of the site's electricity.
  Donations: Returned goods that work but cannot be sold go to local charities each quarter.
emergencies:
  Fire: When the alarm sounds, leave by the nearest exit and gather at the north gate. Do not use the lift.
  First aid: The defibrillator hangs beside the canteen door. Every injury is entered in the accident book.
  Power cuts: The generator starts within 30 seconds and feeds the server room and the dock doors only.
  Product recalls: Block the batch in the stock system, write to every buyer within 48 hours, and inform the regulator.
  Severe weather: During a red storm warning the site stays closed, and all staff are paid as usual.
onboarding:
  Probation: The first six months are a trial period, in which either side may give two weeks' notice.
  Payday: Salaries are transferred on the 25th, or on the working day before when that is a weekend.
  Training budget: Each employee may spend 1,200 euros a year on courses, books and conferences.
  Referrals: Whoever recommends a successful candidate gets 750 euros once the newcomer's probation has ended.
  Staff purchases: Employees may buy our products at cost plus 5%, up to 2,000 euros a year.
采购协议:
  付款: 下单时预付百分之二十，余款在到货后四十五天内付清。
  交货: 正常交货期为二十一天，春节期间工厂停产两周。
  质量: 每批货物抽检不合格率超过百分之二的，买方可整批退货。
  保修: 蓝牙耳机的保修期为十八个月，其他产品为两年。
  争议: 双方协商不成的，提交深圳国际仲裁院仲裁。
上海办事处:
  考勤: 上班时间为九点至十八点，午休一小时。迟到三次记一次警告。
  发票: 客户需要增值税专用发票的，须提供纳税人识别号和开户银行。
  出差: 国内出差乘坐高铁二等座，住宿每晚不超过五百元。
  加班: 周末加班可以调休，法定节假日加班支付三倍工资。
  印章: 公章由行政主管保管，使用前须登记并经总经理批准。
