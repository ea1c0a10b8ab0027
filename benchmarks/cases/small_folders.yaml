# Small folders of fictional documents, asked about in other words than they use. Model-written and model-labelled.
# A question maps to words of the passage that answers it, or to a list where two passages are needed.
office:
  files:
    leave.md: |
      # Leave policy

      Full-time employees receive 25 days of paid annual leave. Up to five unused days may be carried into the next year.
      Leave requests must be approved by the line manager. A doctor's note is required after three consecutive days of sickness.
    expenses.md: |
      # Expenses

      Claims must be submitted within 30 days of the purchase. Meals are reimbursed up to 45 EUR per day.
      Alcohol is never reimbursed. Flights under six hours are booked in economy class.
    security.md: |
      # Security

      Passwords must have at least 14 characters. Laptops are protected with full-disk encryption and lock after five minutes.
      Report a lost device to the IT desk within 24 hours. Personal USB drives are prohibited.
  answered:
    How many vacation days do I get?: 25 days
    Who signs off on time off?: line manager
    Can I carry over unused leave?: carried into
    When do I need a sick note?: doctor's note
    What is the deadline for expense claims?: within 30 days
    How much can I spend on meals?: 45 EUR
    Is alcohol reimbursed?: Alcohol is never
    Which class do I fly in?: economy
    How long must a password be?: 14 characters
    How are laptops protected?: full-disk
    What should I do if I lose my device?: IT desk
    Are USB drives allowed?: USB drives
    How many days of annual leave do employees get?: 25 days
    Who approves leave requests?: line manager
    What is the minimum password length?: 14 characters
  insufficient:
    - How long is parental leave?
    - Who is the chief executive?
    - What is the mileage rate?
    - Can I bring my dog to the office?
    - How often must passwords be changed?
    - What is the hotel limit per night?
    - Do we get a pension?
    - How is overtime paid?
    - Who approves expense claims?
    - Are taxis reimbursed?
    - What is the dress code?
    - How do I request a new monitor?
    - Why was the leave policy changed?
lease:
  files:
    lease.txt: |
      Residential lease

      The lease starts on 1 March 2024 and ends on 28 February 2026. The monthly rent is 1,200 EUR, due on the first working day of each month.
      The tenant pays a deposit of 2,400 EUR. Either party may terminate with three months' written notice.
      Pets are not permitted without the landlord's written consent. The landlord is responsible for repairs to the roof and heating.
    house-rules.txt: |
      Quiet hours run from 22:00 to 07:00. Bicycles must be stored in the basement. Smoking is forbidden in all common areas.
    letter.txt: |
      The property is managed by Harlow Estates. A late payment incurs a fee of 40 EUR.
    agents.txt: |
      Harlow Estates has its office in Bristol. It was founded by Irene Harlow.
  answered:
    How much is the rent?: 1,200 EUR
    When does the tenancy begin?: 1 March 2024
    What is the notice period?: three months
    How large is the security deposit?: 2,400 EUR
    Can I keep a cat?: Pets are not
    Who fixes the heating?: roof and heating
    Where do bikes go?: basement
    Is smoking allowed in the common areas?: Smoking is
    What happens if I pay late?: 40 EUR
    Who manages the property?: managed by
    When is rent due?: first working day
    How can the lease be terminated?: three months
    When are quiet hours?: "22:00"
    In which city is the office of the company that manages the property?: [managed by, Bristol]
    Who founded the firm that manages the property?: [managed by, Irene Harlow]
    How much more is the deposit than the monthly rent?: ["2,400 EUR", "1,200 EUR"]
  insufficient:
    - Is there a parking space?
    - Who pays for electricity?
    - Can I sublet the flat?
    - How many bedrooms are there?
    - When is the deposit returned?
    - What is the landlord's phone number?
    - How is rubbish collected?
    - By how much does the rent rise each year?
    - Does the tenant need insurance?
    - What is the cleaning fee?
    - Who is the tenant?
ferry:
  files:
    ferry.txt: |
      The ferry carries 120 cars.
  answered:
    How many cars does the ferry carry?: 120 cars
    How many vehicles fit on the ferry?: 120 cars
    What does the ferry carry?: 120 cars
    Does the ferry carry cars?: 120 cars
  insufficient:
    - Who is the captain?
    - Who is the captain of the ferry?
    - When does the ferry leave?
    - How many passengers does the ferry carry?
    - How much is a ticket?
    - Does the ferry have a restaurant?
    - What colour is the ferry?
    - How is the ferry powered?
service:
  files:
    agreement.md: |
      # Master services agreement

      ## Fees

      Invoices are payable within 45 days of receipt. Overdue amounts bear interest at 1.5% per month.

      ## Liability

      The Supplier's total liability shall not exceed 500,000 USD. Neither party is liable for indirect or consequential loss.

      ## Term

      This Agreement runs for two years and renews automatically for successive one-year terms.
      The Customer may terminate immediately if the Supplier becomes insolvent.

      ## General

      This Agreement is governed by the laws of Ontario. Disputes shall be settled by binding arbitration in Toronto.
      The Supplier shall not subcontract the Services without prior written consent.
      All intellectual property in the deliverables vests in the Customer upon payment.
    sla.md: |
      # Service levels

      The platform will be available 99.9% of each month. Critical incidents receive a response within one hour.
      Maintenance takes place on Sundays. If availability falls below the target, the Customer receives a credit of 10% of the monthly fee.
    prices.md: |
      # Prices

      The Basic plan costs 200 USD per month. The Premium plan costs 550 USD per month.
  answered:
    What are the payment terms?: 45 days
    What is the liability cap?: 500,000
    Which law applies?: Ontario
    How are disputes resolved?: arbitration
    Does the contract renew automatically?: renews automatically
    Can the supplier use subcontractors?: subcontract
    Who owns the deliverables?: vests in
    What uptime is guaranteed?: 99.9%
    How quickly are critical incidents handled?: one hour
    What is the interest rate on late payments?: 1.5%
    How long does the agreement last?: two years
    What happens if the supplier goes bankrupt?: insolvent
    When is maintenance done?: Sundays
    What is the price of the Premium plan?: 550 USD
    Is the supplier liable for consequential loss?: consequential
    How much more does the Premium plan cost than the Basic plan?: [550 USD, 200 USD]
  insufficient:
    - Is there a non-compete clause?
    - What insurance must the supplier hold?
    - How much does the Enterprise plan cost?
    - Who signed the agreement?
    - Does the customer have audit rights?
    - How is confidential information protected?
    - What is the warranty period?
    - Where is the data hosted?
    - What happens in a force majeure event?
    - When was the agreement signed?
    - Can the customer assign the agreement?
    - What is the setup fee?
app:
  files:
    privacy.md: |
      # Privacy notice

      We collect your name, email address and approximate location when you create an account.
      We do not sell or share your personal data with advertisers. Payment details are passed to our processor, Northpay, to complete purchases.

      Your data is encrypted in transit and at rest, and only trained staff can access it.
      We delete account data 90 days after you close your account.

      You can download or erase your data from the Settings page. To stop marketing emails, click the unsubscribe link in any message.
      We use cookies to remember your preferences and to measure traffic. We will email you before any material change to this notice.
    terms.md: |
      # Terms of use

      You must be at least 16 years of age to open an account. Subscriptions can be cancelled at any time.
      Refunds are available within 14 days of purchase. We may suspend accounts that send spam.
  answered:
    Do you share my data with advertisers?: advertisers
    How is my information protected?: encrypted
    What information do you collect about me?: your name
    How long do you keep my data?: 90 days
    Can I delete my data?: erase
    How do I opt out of marketing?: unsubscribe
    Why do you use cookies?: preferences
    Will you tell me if the policy changes?: material change
    How old do I have to be?: 16 years
    Can I get my money back?: Refunds
    Who processes payments?: Northpay
    Do you track my location?: approximate location
    Can my account be suspended?: spam
    Does the app use cookies?: cookies
  insufficient:
    - Do you transfer my data outside Europe?
    - Who is the data protection officer?
    - How much does a subscription cost?
    - Do you support two-factor authentication?
    - How do I reset my password?
    - Is there a free trial?
    - What happens after a data breach?
    - Where are your servers located?
    - Do you record phone calls?
    - Which court has jurisdiction?
    - How do I change the language?
    - Can I use the app offline?
records:
  files:
    handbook.txt: |
      Customer records are kept for five years. Visitors must sign in at reception. Staff may work from home two days a week.
      The probation period is six months. The safety officer is Dana Whitfield. Backups are tested every quarter.
    compliance.txt: |
      We retain customer records for seven years. Tax returns are kept for ten years. New staff serve a probation period of 6 months.
      The safety officer is Omar Reyes. Gifts worth more than 50 GBP must be declared.
    facilities.txt: |
      CCTV footage is kept for 30 days. The office opens at 8 am. Fire drills are held twice a year. Visitors do not have to sign in at reception.
  answered:
    How long are tax returns kept?: ten years
    How long is probation?: probation period
    How long is CCTV footage stored?: 30 days
    Can staff work remotely?: work from home
    How often are backups tested?: every quarter
    Which gifts have to be declared?: 50 GBP
    What time does the office open?: 8 am
    How often are there fire drills?: twice a year
  conflicting:
    How long are customer records kept?: [five years, seven years]
    Who is the safety officer?: [Dana Whitfield, Omar Reyes]
    Do visitors have to sign in at reception?: [must sign in, do not have to]
  insufficient:
    - How long are emails kept?
    - When does the office close?
    - Who is the finance director?
    - Where are backups stored?
    - Is there a canteen?
    - How long are job applications kept?
    - How do I report harassment?
    - What is the bonus scheme?
warranty:
  files:
    warranty.txt: |
      The kettle is covered by a warranty of 24 months from the date of purchase. The warranty does not cover limescale damage or accidental drops.
      To make a claim, send the receipt and a photo to the service centre in Leeds. Approved claims are settled by repair or replacement.
    manual.txt: |
      The kettle holds 1.7 litres. Descale it monthly with white vinegar. Never immerse the base in water.
      It switches off automatically when the water boils, because a steam sensor cuts the power.
    delivery.txt: |
      Order 8841 was placed on 3 April 2025. The order was delivered on 17 April 2025. Shipping is free for orders above 60 GBP.
  answered:
    How long is the guarantee?: 24 months
    Is limescale damage covered?: limescale
    How do I make a warranty claim?: send the receipt
    What is the capacity of the kettle?: 1.7 litres
    How should the kettle be descaled?: vinegar
    Why does the kettle turn itself off?: steam sensor
    When did the order arrive?: 17 April
    Where is the service centre?: Leeds
    Can I put the base in water?: immerse
    What does the warranty exclude?: limescale
    How many days passed between the order being placed and the order being delivered?: [3 April, 17 April]
  insufficient:
    - How much does the kettle weigh?
    - What is the kettle made of?
    - Who manufactures the kettle?
    - Can the warranty be transferred to a new owner?
    - How long is the power cord?
    - Do you ship to Ireland?
    - How do I replace the filter?
    - What did the kettle cost?
    - Why was the order delayed?
grants:
  files:
    call.md: |
      # Research grants

      Applications close on 15 September 2025. Each grant is worth up to 80,000 CHF. Applicants must hold a doctorate.
      Proposals are scored by the Science Panel on novelty, feasibility and cost. Funds may not be spent on buildings.
    committees.md: |
      # Committees

      The Science Panel is chaired by Professor Amara Okafor. The Audit Committee is chaired by Lukas Brandt.
      Members with a conflict of interest must leave the room during the vote.
    reporting.md: |
      # Reporting

      Grantees submit a progress report every six months. Unspent money is returned to the foundation.
      All publications must be open access.
  answered:
    What is the application deadline?: 15 September
    What is the maximum grant?: 80,000
    Do I need a PhD to apply?: doctorate
    How are proposals evaluated?: novelty
    Who leads the Audit Committee?: Lukas Brandt
    How are conflicts of interest handled?: leave the room
    How often do grantees report?: six months
    What happens to leftover funds?: Unspent
    Must papers be open access?: open access
    Can funds be spent on buildings?: buildings
    Who chairs the panel that scores proposals?: [scored by, Amara Okafor]
  insufficient:
    - When are decisions announced?
    - How many grants are awarded?
    - Can I appeal a rejection?
    - Who chairs the Ethics Committee?
    - What is the page limit for proposals?
    - Are overheads covered?
    - How is the foundation financed?
    - Who founded the foundation?
miete:
  language: de
  files:
    vertrag.txt: |
      Die monatliche Miete beträgt 900 Euro. Die Kündigungsfrist beträgt drei Monate. Der Vermieter trägt die Kosten für Reparaturen an der Heizung.
    hausordnung.txt: |
      Fahrräder werden im Keller abgestellt. Die Nachtruhe beginnt um 22 Uhr. Das Treppenhaus wird jeden Freitag gereinigt.
  answered:
    Wie hoch ist die Miete?: 900 Euro
    Wie lang ist die Kündigungsfrist?: drei Monate
    Wo werden Fahrräder abgestellt?: Keller
    Wann beginnt die Nachtruhe?: 22 Uhr
    Wer zahlt Reparaturen an der Heizung?: Vermieter
    Wann wird das Treppenhaus gereinigt?: Freitag
  insufficient:
    - Wie hoch ist die Kaution?
    - Wer ist der Hausmeister?
    - Sind Haustiere erlaubt?
    - Wann wird der Müll abgeholt?
    - Wie groß ist die Wohnung?
    - Wo ist der Parkplatz für die Gäste?
zulin:
  language: zh
  files:
    hetong.txt: |
      押金为九百元。每月租金为三千元。租客须提前三十天通知房东退租。
    guize.txt: |
      自行车应停放在地下室。楼道每周五打扫一次。晚上十点以后禁止喧哗。
  answered:
    押金是多少？: 九百元
    每月租金是多少？: 三千元
    退租要提前多少天通知？: 三十天
    自行车停放在哪里？: 地下室
    楼道什么时候打扫？: 每周五
  insufficient:
    - 可以养宠物吗？
    - 谁是物业经理？
    - 每月电费是多少？
    - 房子有多大？
    - 垃圾什么时候收？
